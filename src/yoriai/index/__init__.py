"""Disposable in-process indexes that follow the ledger's change feed."""
