"""Order logs, which are rolled up to one row a customer."""
