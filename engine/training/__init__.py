"""Build the corpus and train what is in `models/`. The rest of the engine never imports this."""
