"""The paper's evaluation: what the answers are worth, beside what they prove."""
