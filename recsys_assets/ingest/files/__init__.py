"""From the files in raw/ to sheets: each role's distinct texts, and a code for each row."""
