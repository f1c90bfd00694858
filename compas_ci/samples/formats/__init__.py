"""Binary inputs as records: how to find them in the bytes, and how to repair what is computed from them."""
