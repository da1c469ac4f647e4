"""What the tables are, and how they are kept: in a data folder, or in memory."""
