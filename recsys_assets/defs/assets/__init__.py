"""A module of assets for each goal, named like it, and one for the tables that all start from."""
