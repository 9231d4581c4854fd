"""Any method's models as bundles: storing, upgrading, and the order of their stages."""
