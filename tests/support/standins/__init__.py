"""Local stand-ins for services that cannot be installed. The vendors' real SDKs talk to them."""
