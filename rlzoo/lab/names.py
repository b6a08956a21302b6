"""What the command line calls each agent and planner, and its name in `rlzoo.agents`."""

# The only classes that a name, or a file, can ask for.
AGENTS = {
    "q-learning": "QLearning",
    "episodic-q-learning": "EpisodicQLearning",
    "sarsa": "Sarsa",
    "expected-sarsa": "ExpectedSarsa",
    "double-q-learning": "DoubleQLearning",
    "monte-carlo": "MonteCarlo",
    "q-lambda": "QLambda",
    "sarsa-lambda": "SarsaLambda",
    "r-learning": "RLearning",
    "rtdp": "RTDP",
    "adaptive-rtdp": "AdaptiveRTDP",
    "prioritized-sweeping": "PrioritizedSweeping",
    "dyna-q": "DynaQ",
    "td-lambda": "TDLambda",
    "supervised": "Supervised",
    "action-values": "ActionValues",
    "ucb": "UCB",
    "thompson-sampling": "ThompsonSampling",
    "minimax-q": "MinimaxQ",
    "advantage-updating": "AdvantageUpdating",
    "residual-q-learning": "ResidualQLearning",
    "memory-q": "MemoryQ",
    "neuroevolution": "Neuroevolution",
    "coevolution": "Coevolution",
    "td-gammon": "TDGammon",
}

PLANNERS = {
    name.replace("_", "-"): name
    for name in (
        "solve",
        "value_iteration",
        "gauss_seidel",
        "asynchronous_dp",
        "policy_iteration",
        "modified_policy_iteration",
        "linear_program",
        "backward_induction",
        "average_reward",
        "labeled_rtdp",
    )
}
