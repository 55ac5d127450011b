"""Random write-ups of the built-in derivations, so that a timed class does not repeat one text."""

import random


def writeup(question, rng: random.Random, wrong=False):
    latex = rng.random() < 0.7
    n, j, i = rng.choice("nnm"), rng.choice("jjkl"), "i"
    left, right = (
        rng.choice([("(", ")"), (r"\left(", r"\right)"), (r"\{", r"\}"), ("[", "]")]) if latex else "()"
    )

    def total(index, low, high):
        forms = [f"_{{{index}={low}}}^{high}", f"_{{{index}={low}}}^{{{high}}}", f"_{index}"]
        return (r"\sum" if latex else "sum") + rng.choice(forms) + " "

    def times(*factors):
        return rng.choice([" ", r" \, ", r" \cdot "] if latex else [" ", " * "]).join(
            rng.sample(factors, len(factors))
        )

    def power(exponent):
        return rng.choice([f"x_{n}^{{{exponent}}}", f"(x_{n})^{{{exponent}}}"])

    def data():
        return total(n, 1, "N")

    def weights():
        return total(j, 0, "M")

    def model():
        return rng.choice([f"y(x_{n}, w)", weights() + times(f"w_{j}", power(j))])

    ridge = question == "exercise_1_2"
    error = (r"\tilde E" if latex else "Ẽ") if ridge else "E"
    penalty = (r" + \lambda w_i" if latex else " + λ w_i") * ridge
    derivative = rf"\frac{{\partial {error}}}{{\partial w_i}}" if latex else f"d{error}/dw_i"
    inner = r"\frac{\partial y(x_n, w)}{\partial w_i}".replace("_n", f"_{n}")
    residual = f"{left}{model()} - t_{n}{right}"
    lines = [f"{data()}{residual} {inner}{penalty}"] * (latex and rng.random() < 0.6)
    lines.append(
        data() + times(residual, power(i) if not wrong else rng.choice(["x^i", power("i+1")])) + penalty
    )
    text = f"{derivative} = " + "\n= ".join(lines)
    if question == "gradient":
        return text
    targets = data() + times(f"t_{n}", power(i))
    exponent = rng.choice([f"{i}+{j}", f"{j}+{i}"])
    steps = [f"{data()}{times(f'{left}{model()} - t_{n}{right}', power(i))}{penalty} = 0"]
    steps += [f"{data()}{weights()}{times(f'w_{j}', power(exponent))}{penalty} = {targets}"] * (
        rng.random() < 0.5
    )
    steps.append(f"{weights()}w_{j} {left}{data()}{power(exponent)}{right}{penalty} = {targets}")
    steps.append(f"{weights()}{times(f'A_{{i{j}}}', f'w_{j}')}{penalty} = T_i")
    return "\n".join([text, *steps])
