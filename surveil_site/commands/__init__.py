"""One module for each subcommand of `surveil`, holding a click command of the same name."""
