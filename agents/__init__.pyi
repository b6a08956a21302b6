from .planning.solution import Solution as Solution
from .planning.solver import solve as solve
from .planning.value_iteration import value_iteration as value_iteration
from .q_learning import QLearning as QLearning
