"""The local models: finding, converting and running them."""
