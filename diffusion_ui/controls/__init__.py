"""Controls, and the experiments that they describe."""
