# %% [markdown]
# # Cross-validation
#
# A model must be judged on points that it has not seen, or we reward it for *overfitting*: for following the noise
# in its training points. But data are scarce. Points that you hold out for testing cannot be used for training, and
# a small test set can be lucky or unlucky. *Cross-validation* solves both problems by letting the points take turns.
#
# Work from the top down. Each task has a check that tells you what is wrong and why, and hints for when you are stuck.
# Most pictures use your own functions, and appear when you have written what they need.
#
# ## The data
#
# We have 40 noisy measurements, and want to choose the degree of a polynomial for them. NumPy does the fitting:
# `P.polyfit(x, t, degree)` gives the least-squares weights, and `P.polyval(x, w)` gives the curve's values. (Avoid the
# older `np.polyfit` and `np.polyval`, which keep their weights in the opposite order.)

# %%
import matplotlib.pyplot as plt
import numpy as np

from autograder.student.lesson import needs

# %%
from numpy.polynomial import polynomial as P

both_runs = [np.loadtxt(f"data/parabola_{run}.csv", delimiter=",", skiprows=1) for run in ("train", "test")]
data_x, data_t = np.array(sorted(np.vstack(both_runs).tolist())).T

plt.figure(figsize=(7, 4))
plt.scatter(data_x, data_t, color="black")
plt.gca().set(title="Forty measurements", xlabel="x", ylabel="t")
plt.show()


# %% [markdown]
# ## Taking turns
#
# In *k-fold cross-validation* you deal the points at random into $k$ groups, called *folds*. Then you play $k$ rounds.
# In each round one fold is the test set, and the model is trained afresh on all the others.
#
# We describe a fold by the indices of its points. Randomness in NumPy comes from a *generator*, such as
# `np.random.default_rng(1)`. The same *seed*, here 1, always gives the same draws, so that others can repeat your work.

# %% [markdown]
# **Task `k_fold_indices`** (3 points)

# %%
def k_fold_indices(n, k, rng):
    """Split the indices 0 to n - 1 into k folds at random, and return the folds as a list.

    Each fold is an array (or list) of integers, in any order. Every index is in exactly one
    fold, and the folds' sizes differ by at most one. k is between 2 and n, and need not
    divide n. rng is a NumPy Generator: take all randomness from it, so that the same seed
    gives the same folds.
    """
    raise NotImplementedError  # Your code goes here.


# %%
def five_folds(seed=1):
    return [np.array(fold) for fold in k_fold_indices(40, 5, np.random.default_rng(seed))]


# %%
with needs("k_fold_indices"):
    plt.figure(figsize=(9, 3), layout="constrained")
    for turn, held_out in enumerate(five_folds(), 1):
        (dots,) = plt.plot(range(40), [turn] * 40, ".", color="grey")
        (squares,) = plt.plot(held_out, [turn] * len(held_out), "s", color="tab:orange", markersize=9)
    plt.gca().set(title="Your five folds", xlabel="index of the point", ylabel="round", yticks=range(1, 6))
    plt.gca().invert_yaxis()
    plt.gcf().legend([dots, squares], ["training", "test"], loc="outside right center")
    plt.show()

# %% [markdown]
# **Task `times_used`** (1 point)
#
# In one run of 5-fold cross-validation, how often is each point used?
#
# - (a) Once for training, and four times for testing.
# - (b) Five times for training, and once for testing.
# - (c) Four times for training, and once for testing.
# - (d) It varies from point to point, because the folds are random.
#
# Put the letter of your choice between the quotes.

# %%
times_used = ""

# %% [markdown]
# **Task `why_shuffle`** (1 point)
#
# The data are sorted by $x$. What would go wrong if the folds were five blocks of neighbours, with no shuffle?
#
# - (a) Each fit would have to predict a whole stretch of $x$ in which it has seen nothing.
# - (b) Some of the points would never be tested.
# - (c) Each fit would be tested on points that it had been trained on, and so look too good.
#
# Put the letter of your choice between the quotes.

# %%
why_shuffle = ""


# %% [markdown]
# ## The cross-validation loss
#
# Each round gives a *loss*: the sum of the squared errors on its test fold. Add the rounds up:
#
# $$L = \sum_{f=1}^{k} \; \sum_{n \text{ in fold } f} \left( y_f(x_n) - t_n \right)^2,$$
#
# where $y_f$ is the curve that was fitted *without* fold $f$. There is no $\frac12$ and no mean here. Every point adds
# one term to $L$, and is predicted by a curve that has never seen it.

# %% [markdown]
# **Task `cv_loss`** (4 points)

# %%
def cv_loss(x, t, degree, folds):
    """Return the cross-validation loss of a polynomial of this degree, as a single number.

    For each fold, fit by least squares to all the points outside it, and take the sum of the
    squared errors on the points inside it. Return the sum over the folds: no 1/2, and no mean.
    x and t are flat NumPy arrays of floats, and values may repeat. folds is a list of integer
    arrays, not always equally long, that hold each index once. degree is 0 or more, and there
    are always enough training points for it.
    """
    raise NotImplementedError  # Your code goes here.


# %% [markdown]
# The folds are random, so the picture shows three different deals. It also shows the *training loss*, from fitting
# and testing on all 40 points.

# %%
with needs("k_fold_indices", "cv_loss"):
    orders = list(range(11))
    plt.figure(figsize=(7, 4.5))
    for deal, style in ((1, "o-"), (2, "s-"), (3, "^-")):
        curve_losses = [cv_loss(data_x, data_t, order, five_folds(deal)) for order in orders]
        plt.plot(orders, curve_losses, style, label=f"cross-validation loss, seed {deal}")
    seen_losses = [P.polyfit(data_x, data_t, order, full=True)[1][0] for order in orders]
    plt.plot(orders, seen_losses, "k--", label="training loss")
    plt.gca().set(title="Loss against degree", xlabel="degree", ylabel="loss", xticks=orders, ylim=(0, 20))
    plt.legend()
    plt.show()


# %% [markdown]
# The training loss only ever falls, so it cannot choose. The cross-validation loss drops while the model *underfits*,
# and climbs again as it starts to overfit. The deals differ in detail, so always compare models on the *same* folds.

# %% [markdown]
# **Task `select_degree`** (2 points)

# %%
def select_degree(x, t, degrees, folds):
    """Return the entry of degrees that has the lowest cv_loss with these folds.

    degrees is a list of whole numbers in any order. On a tie, return the smallest degree.
    Losses can be huge or tiny: do not round them, or assume that they stay below some number.
    x, t and folds are as in cv_loss.
    """
    raise NotImplementedError  # Your code goes here.


# %%
with needs("k_fold_indices", "select_degree"):
    for deal in (1, 2, 3):
        print(f"Seed {deal} chooses degree", select_degree(data_x, data_t, list(range(11)), five_folds(deal)))

# %% [markdown]
# These data were simulated from a parabola, so degree 2 is the truth. But the next few are close, and some
# deals prefer a higher one: the loss is an estimate, with noise of its own. When the differences are this small, the
# simpler model is the safer bet.

# %% [markdown]
# **Task `after_choosing`** (1 point)
#
# Cross-validation has picked a degree, after five fits of that degree. Which curve should you use for new predictions?
#
# - (a) The one of the five fits that had the lowest loss on its own test fold.
# - (b) A new fit of that degree to all the points.
# - (c) The fit from the last round, which has learnt from the earlier rounds.
#
# Put the letter of your choice between the quotes.

# %%
after_choosing = ""


# %% [markdown]
# ## Any model at all
#
# Nothing in this method depends on polynomials. It needs only a way to fit, and a way to measure the loss. In Python
# both can be passed around as functions. Here is an example of each. Note that `fit_line` returns a *function*.

# %%
def fit_line(x, t):
    return np.polynomial.Polynomial.fit(x, t, 1)


def squared_loss(predicted, actual):
    return float(np.sum(np.subtract(predicted, actual) ** 2))


line_predictor = fit_line(data_x, data_t)
print("The line's predictions at x = 0 and x = 1:", line_predictor(np.array([0.0, 1.0])))


# %% [markdown]
# **Task `cross_validate`** (3 points)

# %%
def cross_validate(fit, loss, x, t, folds):
    """Return the cross-validation loss of any model, as a single number.

    fit(x, t) trains on the points that it is given, and returns a predictor: a function from an
    array of x to an array of predictions. loss(predicted, actual) takes two arrays, in that
    order, and returns a number. For each fold, fit to all the points outside it, and call loss
    once, on the whole fold. Return the sum over the folds, not the mean.
    x, t and folds are as in cv_loss.
    """
    raise NotImplementedError  # Your code goes here.


# %% [markdown]
# The checks use two tiny models: `fit_mean` always predicts the mean of its training targets, and `fit_nearest` the
# target of the nearest training point. The loss `worst_shortfall` is the most by which a prediction is too low.
#
# With a line and the squared loss, your two functions should agree.

# %%
with needs("k_fold_indices", "cv_loss", "cross_validate"):
    print(f"cv_loss:        {cv_loss(data_x, data_t, 1, five_folds()):.4f}")
    print(f"cross_validate: {cross_validate(fit_line, squared_loss, data_x, data_t, five_folds()):.4f}")


# %% [markdown]
# ## How large should a neural network be?
#
# A *neuron* takes a weighted sum of its inputs, adds a constant, and passes the result through the S-shaped function
# $\tanh$. A *hidden layer* is a row of neurons side by side. The first layer reads $x$, each further layer reads the one
# before it, and the prediction is a weighted sum of the last layer.
#
# More layers and more neurons make a more flexible curve, just as a higher degree does. Here is a small network. You
# need not follow its code: `neural_network(layers, neurons)` returns a `fit` function, like `fit_line` above.

# %%
def neural_network(layers, neurons):
    widths = [1] + [neurons] * layers + [1]

    def fit(x, t):
        centre, spread = np.mean(x), np.std(x)
        start = np.random.default_rng(0)
        weights = [start.normal(0, widths[i] ** -0.5, widths[i : i + 2]) for i in range(layers + 1)]
        biases = [start.normal(0, 1, width) for width in widths[1:]]

        def signals(x):
            values = [(np.reshape(x, (-1, 1)) - centre) / spread]
            for i in range(layers):
                values.append(np.tanh(values[-1] @ weights[i] + biases[i]))
            return [*values, values[-1] @ weights[-1] + biases[-1]]

        # Training: every weight steps downhill, with a stride that grows until it overshoots.
        strides, last_signs = 0.01, 0
        for _ in range(600):
            values = signals(x)
            blame, slopes = values[-1] - np.reshape(t, (-1, 1)), []
            for i in reversed(range(layers + 1)):
                slopes += [(weights[i], values[i].T @ blame), (biases[i], blame.sum(axis=0))]
                blame = blame @ weights[i].T * (1 - values[i] ** 2)
            signs = np.sign(np.concatenate([slope.ravel() for _, slope in slopes]))
            strides = np.minimum(strides * np.where(signs * last_signs < 0, 0.5, 1.2), 0.1)
            last_signs = np.where(signs * last_signs < 0, 0, signs)
            steps, used = strides * last_signs, 0
            for numbers, _ in slopes:
                numbers -= steps[used : used + numbers.size].reshape(numbers.shape)
                used += numbers.size
        return lambda x: signals(x)[-1].reshape(np.shape(x))

    return fit


network_sizes = [(depth, width) for depth in (1, 2, 3) for width in (1, 2, 4, 8, 16)]

# %% [markdown]
# Your `cross_validate` can judge it as it stands. The next cell trains 90 networks, which takes some seconds.

# %%
with needs("k_fold_indices", "cross_validate"):
    _, panels = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
    for depth, style in ((1, "o-"), (2, "s--"), (3, "^:")):
        tried_widths = [size[1] for size in network_sizes if size[0] == depth]
        trainers = [neural_network(depth, width) for width in tried_widths]
        held_losses = [cross_validate(each, squared_loss, data_x, data_t, five_folds()) for each in trainers]
        seen_losses = [squared_loss(each(data_x, data_t)(data_x), data_t) for each in trainers]
        for panel, curve_losses in zip(panels, (seen_losses, held_losses), strict=True):
            panel.semilogx(tried_widths, curve_losses, style, base=2, label=f"hidden layers: {depth}")
    for panel, caption in zip(panels, ("Training loss", "Cross-validation loss"), strict=True):
        panel.set(title=caption, xlabel="neurons in each layer")
        panel.set_xticks(tried_widths, tried_widths)
    panels[0].set(ylabel="loss", ylim=(0, None))
    panels[0].legend()
    plt.show()


# %% [markdown]
# Now make the choice automatic. Training real networks is slow, so the checks pass in a stand-in called `staircase`,
# which also grows more flexible with its size.

# %% [markdown]
# **Task `select_network`** (2 points)

# %%
def select_network(network, loss, x, t, sizes, folds):
    """Return the pair (layers, neurons) from the list sizes that has the lowest cross-validation loss.

    network(layers, neurons) returns a fit function for that size; the other arguments are as
    in cross_validate. sizes may be in any order. On a tie, return the smallest network: the one
    with the fewest neurons in all (layers times neurons) and, of those, the fewest layers.
    Losses can be huge or tiny: do not round them, or assume that they stay below some number.
    Use the argument network, not neural_network: the checks pass in a quick stand-in.
    """
    raise NotImplementedError  # Your code goes here.


# %%
with needs("k_fold_indices", "select_network"):
    winner = select_network(neural_network, squared_loss, data_x, data_t, list(network_sizes), five_folds())
    grid_x = np.linspace(data_x.min(), data_x.max(), 400)
    plt.figure(figsize=(7, 4))
    plt.scatter(data_x, data_t, s=20, color="black")
    for (depth, width), caption, style in ((winner, "your choice", "-"), ((3, 16), "the largest", "--")):
        grid_y = neural_network(depth, width)(data_x, data_t)(grid_x)
        plt.plot(grid_x, grid_y, style, label=f"{caption}: {depth} × {width} neurons")
    plt.gca().set(title="Two networks, trained on all 40 points", xlabel="x", ylabel="t")
    plt.legend()
    plt.show()

# %% [markdown]
# **Task `network_size`** (1 point)
#
# The largest network has a lower training loss than the one that was chosen, but a higher cross-validation loss. Why?
#
# - (a) It is too simple to follow the trend.
# - (b) It was not trained for long enough.
# - (c) It was unlucky, and got harder folds than the others.
# - (d) It has fitted the noise in its training points.
#
# Put the letter of your choice between the quotes.

# %%
network_size = ""

# %% [markdown]
# ## What to take away
#
# - Cross-validation tests every point once, with a model that has not seen it.
# - It can choose any setting of any model: a degree, a penalty, the size of a network.
# - Compare on the same folds, prefer the simpler model on a tie, and refit the winner to all the data.
# - The last lesson, `radius_classifier`, uses the same idea to predict colours instead of numbers.
#
# *Source. Twenty of the measurements are from the note on overfitting and cross-validation at aimat.dk (Aalborg
# University), and the other twenty were generated from that note's recipe.*

# %% [markdown]
# ## Before you hand in
#
# Save this file, check everything once more, and hand in this file alone.

# %%
# In a terminal: python -m autograder check
