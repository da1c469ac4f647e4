"""What a step is, its stamp, and how steps are called. Nothing here knows a particular one."""
