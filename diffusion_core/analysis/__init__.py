"""Studies that run many experiments: error budgets, sweeps, races, comparisons and tuning."""
