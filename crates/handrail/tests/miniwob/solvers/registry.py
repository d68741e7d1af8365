"""The table of solvers."""

SOLVERS = {}


def solves(tasks):
    """Registers a function as the solver of these tasks, which spaces separate."""

    def register(solver):
        SOLVERS.update(dict.fromkeys(tasks.split(), solver))
        return solver

    return register
