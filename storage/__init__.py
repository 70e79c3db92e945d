"""Tables, migrations and all SQL. Every function here blocks."""
