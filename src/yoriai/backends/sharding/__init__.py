"""Tenants spread over several stores, and moving one between them."""
