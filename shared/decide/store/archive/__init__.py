"""The archive: the SQL database that is the record of everything, and how it follows Redis."""
