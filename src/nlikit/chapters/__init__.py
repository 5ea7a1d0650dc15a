"""One module a notebook: its method, its runs, its section of the profile, and its tables and plots."""
