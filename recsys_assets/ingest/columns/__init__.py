"""Which column is what. A name proposes a role, and the content confirms it."""
