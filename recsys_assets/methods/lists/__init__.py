"""What all top-k lists share: the business rules, the fill, the reasons and the check."""
