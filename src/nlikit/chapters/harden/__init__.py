"""Chapter 8: hardening a trained model. `recipe` makes a run of the edits in `ingredients`."""
