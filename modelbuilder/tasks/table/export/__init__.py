"""What an export of a table's model holds, and what it is checked on."""
