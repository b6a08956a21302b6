"""Whatever needs both an agent and an environment: training, scoring, runs and plots."""
