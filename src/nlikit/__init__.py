"""How robust is this NLI model, and what makes it more so?"""
