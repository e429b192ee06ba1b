"""Mark a language model's answers, and prove that a suspect model learned from them."""
