# %% [markdown]
# # Overfitting
#
# A student who learns last year's exam answers by heart gets full marks on last year's exam, and fails this year's.
# A curve can make the same mistake. In this lesson you see it happen, learn to measure it, and learn to choose a
# model that does well on data that it has never seen.
#
# Work from the top down. Each task has a check that tells you what is wrong and why, and hints for when you are stuck.
# Most pictures use your own functions, and appear when you have written what they need.
#
# ## Trend and noise
#
# We start with made-up data, because then we know the truth. Each of ten targets $t_n$ is the *trend*
# $\sin(2\pi x_n)$ plus random *noise* of typical size 0.3. A good model finds the trend and ignores the noise.
#
# Our models are polynomials of degree $M$, with $M + 1$ weights in ascending order:
#
# $$y(x, w) = \sum_{j=0}^{M} w_j x^j.$$
#
# *Fitting* by least squares means finding the weights with the smallest error
#
# $$E(w) = \frac{1}{2} \sum_{n=1}^{N} \left( y(x_n, w) - t_n \right)^2.$$
#
# Here NumPy does that for us. `P.polyfit(x, t, degree)` gives the weights, and `P.polyval(x, w)` gives the curve's
# values. (Avoid the older `np.polyfit` and `np.polyval`, which keep their weights in the opposite order.)

# %%
import matplotlib.pyplot as plt
import numpy as np

from autograder.student.lesson import needs

# %%
from numpy.polynomial import polynomial as P

sine_x, sine_t = np.loadtxt("data/sine_train.csv", delimiter=",", skiprows=1, unpack=True)


def draw_sine_fit(panel, x, t, w, title):
    grid = np.linspace(0, 1, 400)
    panel.plot(grid, np.sin(2 * np.pi * grid), "--", color="tab:green", label="true trend")
    panel.plot(grid, P.polyval(grid, w), color="tab:red", label="fit")
    panel.scatter(x, t, s=20, color="black", label="training points", zorder=3)
    panel.set(title=title, xlabel="x", ylabel="t", ylim=(-1.8, 1.8))


_, panels = plt.subplots(2, 2, figsize=(9, 6), layout="constrained")
for panel, order in zip(panels.flat, (0, 1, 3, 9), strict=True):
    draw_sine_fit(panel, sine_x, sine_t, P.polyfit(sine_x, sine_t, order), f"Degree {order}")
panels[0, 0].legend()
plt.show()


# %% [markdown]
# Degrees 0 and 1 are too stiff to follow the trend: they *underfit*. Degree 3 is close to it. Degree 9 hits every
# point, and swings right out of the picture to do so. It has fitted the noise as well as the trend: it *overfits*.
#
# ## An error that you can read
#
# $E$ is a sum, so it grows with the number of points $N$, and it is in squared units. The *root-mean-square error*
#
# $$E_\text{RMS} = \sqrt{2 E(w) / N}$$
#
# has neither drawback. It is the size of a typical miss, so you can compare it between data sets, and with the noise.

# %% [markdown]
# **Task `rms_error`** (2 points)

# %%
def rms_error(w, x, t):
    """Return the root-mean-square error of the polynomial with weights w, as a single number.

    That is sqrt(2 E / N), where E is half of the sum of the squared misses and N is the number
    of points. w (in ascending order), x and t are flat NumPy arrays of floats; x and t are
    equally long, with at least one point.
    """
    raise NotImplementedError  # Your code goes here.


# %% [markdown]
# The error on the points that were used for the fit is called the *training error*. Here it is for each degree.

# %%
with needs("rms_error"):
    for order in range(10):
        fitted = P.polyfit(sine_x, sine_t, order)
        print(f"degree {order}: training error {rms_error(fitted, sine_x, sine_t.copy()):.3f}")

# %% [markdown]
# **Task `perfect_fit`** (1 point)
#
# The curve of degree 9 has a training error of zero on these ten points. Why?
#
# - (a) It has found the sine curve that made the data.
# - (b) Ten weights can fit any ten targets at different $x$.
# - (c) These ten measurements happen to be free of noise.
# - (d) Its misses above and below the points cancel each other.
#
# Put the letter of your choice between the quotes.

# %%
perfect_fit = ""

# %% [markdown]
# **Task `training_error`** (1 point)
#
# You raise the degree by one and fit the same training points again. What can happen to the training error?
#
# - (a) It falls or stays the same.
# - (b) It falls at first, but rises once the model overfits.
# - (c) It always falls, and never stays the same.
# - (d) It can go either way, depending on the noise.
#
# Put the letter of your choice between the quotes.

# %%
training_error = ""

# %% [markdown]
# The weights tell a story too.

# %%
for order in (0, 1, 3, 9):
    print(f"degree {order}:", ", ".join(f"{value:.2f}" for value in P.polyfit(sine_x, sine_t, order)))

# %% [markdown]
# **Task `large_weights`** (1 point)
#
# The targets all lie between −1 and about 1, yet degree 9 has weights near a million. What do those weights do?
#
# - (a) They show that the high powers of $x$ matter most to the true trend.
# - (b) Nothing: they are rounding errors, and exact arithmetic would remove them.
# - (c) They nearly cancel each other, and bend the curve to reach each noisy point.
#
# Put the letter of your choice between the quotes.

# %%
large_weights = ""

# %% [markdown]
# ## Meeting new points
#
# With real data there is no dashed line to compare with. But we can ask what we really care about: how well does the
# curve predict *new* measurements? The error on points that the fit has never seen is called the *test error*.
#
# Here is another experiment, with 20 measurements, and 20 more from running it a second time. Degrees 2 and 7 are
# fitted to the first run only.

# %%
first_x, first_t = np.loadtxt("data/parabola_train.csv", delimiter=",", skiprows=1, unpack=True)
second_x, second_t = np.loadtxt("data/parabola_test.csv", delimiter=",", skiprows=1, unpack=True)

# %%
with needs("rms_error"):
    _, panels = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
    grid_x = np.linspace(0.125, 2.5, 300)
    for panel, run_x, run_t, run_name, mark in (
        (panels[0], first_x, first_t, "The training points", "ko"),
        (panels[1], second_x, second_t, "New points, same curves", "kx"),
    ):
        panel.plot(run_x, run_t, mark)
        for order, style in ((2, "--"), (7, "-")):
            fitted = P.polyfit(first_x, first_t, order)
            caption = f"degree {order}: RMS error {rms_error(fitted, run_x, run_t.copy()):.3f}"
            panel.plot(grid_x, P.polyval(grid_x, fitted), style, label=caption)
        panel.set(title=run_name, xlabel="x", ylabel="t")
        panel.legend()
    plt.show()


# %% [markdown]
# Degree 7 wins on the points that it has seen, and loses on the new ones. Its extra bends follow the noise of the
# first run, and the second run has different noise.
#
# ## Holding points out
#
# Usually you cannot run the experiment again. Instead you *hold out* some of your points as a test set, and fit to the
# rest. Pick them at random: data often come sorted, and the last few points would test only one end of the curve.
#
# Randomness in NumPy comes from a *generator*, such as `np.random.default_rng(1)`. The same *seed*, here 1, always
# gives the same draws, so that others can repeat your work.

# %% [markdown]
# **Task `random_split`** (3 points)

# %%
def random_split(x, t, n_test, rng):
    """Split the points at random, and return four flat arrays: x_train, t_train, x_test, t_test.

    x and t are flat NumPy arrays of floats, equally long; values may repeat. The test set gets
    exactly n_test points (at least one, and never all) and the training set gets the rest, in
    any order. Each target stays with its x. rng is a NumPy Generator: take all randomness
    from it, so that the same seed gives the same split.
    """
    raise NotImplementedError  # Your code goes here.


# %%
with needs("random_split"):
    _, panels = plt.subplots(1, 2, figsize=(9, 3.5), sharey=True, layout="constrained")
    for panel, seed_number in zip(panels, (1, 2), strict=True):
        pieces = random_split(first_x.copy(), first_t.copy(), 6, np.random.default_rng(seed_number))
        kept_x, kept_t, held_x, held_t = pieces
        panel.plot(kept_x, kept_t, "ko", label="training set")
        panel.plot(held_x, held_t, "s", color="tab:orange", label="test set")
        panel.set(title=f"Your split with seed {seed_number}", xlabel="x", ylabel="t")
    panels[0].legend()
    plt.show()


# %% [markdown]
# ## The two error curves
#
# Now measure both errors for every degree.

# %% [markdown]
# **Task `error_curves`** (3 points)

# %%
def error_curves(x_train, t_train, x_test, t_test, degrees):
    """Return two lists (or arrays): the training RMS errors, then the test RMS errors.

    For each entry of the list degrees, in the order given, fit a polynomial of that degree to
    the training points by least squares, and measure its RMS error on both sets.
    The data are flat NumPy arrays of floats, with enough training points for every degree.
    """
    raise NotImplementedError  # Your code goes here.


# %% [markdown]
# For the sine data we can make as many test points as we like.

# %%
def make_sine_data(size, seed):
    x = np.linspace(0, 1, size)
    return x, np.sin(2 * np.pi * x) + np.random.default_rng(seed).normal(0, 0.3, size)


fresh_x, fresh_t = make_sine_data(100, seed=1)

# %%
with needs("error_curves"):
    _, panels = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
    orders = list(range(10))
    for panel, run_name, pieces in (
        (panels[0], "Sine data: 10 training points", (sine_x, sine_t, fresh_x, fresh_t)),
        (panels[1], "The experiment: 20 training points", (first_x, first_t, second_x, second_t)),
    ):
        on_seen, on_unseen = error_curves(*pieces, orders)
        panel.plot(orders, on_seen, "o-", label="training error")
        panel.plot(orders, on_unseen, "s--", label="test error")
        panel.axhline(0.3, color="grey", linestyle=":", label="size of the noise")
        panel.set(title=run_name, xlabel="degree", ylabel="RMS error", xticks=orders, ylim=(0, None))
    panels[0].legend()
    plt.show()

# %% [markdown]
# This is the picture to remember. On the left of each plot both errors are high: underfitting. Then both come down to
# about the size of the noise, which nobody can predict. Further right the training error keeps falling while the test
# error climbs again. **That widening gap is overfitting.**

# %% [markdown]
# **Task `diagnosis`** (1 point)
#
# Four models are fitted to data whose noise is about 0.3. Which of them is overfitting?
#
# - (a) Training error 0.70, test error 0.72.
# - (b) Training error 0.28, test error 0.32.
# - (c) Training error 0.33, test error 0.29.
# - (d) Training error 0.05, test error 0.65.
#
# Put the letter of your choice between the quotes.

# %%
diagnosis = ""


# %% [markdown]
# ## Choosing the degree
#
# Take the degree with the lowest test error. If several are equally good, prefer the simplest.

# %% [markdown]
# **Task `best_degree`** (2 points)

# %%
def best_degree(x_train, t_train, x_test, t_test, degrees):
    """Return the entry of degrees whose fit to the training points does best on the test points.

    Best means the lowest RMS error (the sum of squared errors picks the same one). On a tie,
    return the smallest degree. The arguments are as in error_curves: degrees may be in any order.
    Errors can be huge or tiny: do not round them, or assume that they stay below some number.
    """
    raise NotImplementedError  # Your code goes here.


# %% [markdown]
# Once the degree is chosen, the held-out points have done their job. It would be a waste not to learn from them, so
# the last step is to fit the chosen degree to *all* the points.

# %% [markdown]
# **Task `final_fit`** (2 points)

# %%
def final_fit(x_train, t_train, x_test, t_test, degrees):
    """Choose the degree as best_degree does, then fit that degree to all the points of both sets.

    Return the least-squares weights as a flat array (or list), in ascending order.
    """
    raise NotImplementedError  # Your code goes here.


# %%
with needs("best_degree", "final_fit"):
    pieces = (first_x, first_t, second_x, second_t)
    chosen_order = best_degree(*pieces, list(range(10)))
    fitted = np.array(final_fit(*pieces, list(range(10))))
    print(f"The best degree is {chosen_order}. On all 40 points its weights are {fitted.round(2)}.")
    grid_x = np.linspace(0, 2.6, 300)
    plt.figure(figsize=(7, 4))
    plt.plot(first_x, first_t, "ko", label="first run")
    plt.plot(second_x, second_t, "kx", label="second run")
    plt.plot(grid_x, 2.3 - (grid_x - 1) ** 2, "--", color="tab:green", label="true trend")
    plt.plot(grid_x, P.polyval(grid_x, fitted), color="tab:red", label="your final fit")
    plt.gca().set(title="The final fit", xlabel="x", ylabel="t")
    plt.legend()
    plt.show()

# %% [markdown]
# The experiment was simulated too, and its true trend is $2.3 - (x - 1)^2 = 1.3 + 2x - x^2$. You found the right degree
# from the data alone.
#
# One caution: the winner was picked *because* it did well on the held-out points, so its error there is a little
# flattering. Points used for choosing are often called a *validation set*. To report an honest error, keep a third
# set that you look at only once, at the very end.
#
# ## More data
#
# Is degree 9 simply a bad model? Give it more points.

# %%
with needs("rms_error"):
    _, panels = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
    for panel, amount in zip(panels, (15, 100), strict=True):
        run_x, run_t = make_sine_data(amount, seed=3)
        fitted = P.polyfit(run_x, run_t, 9)
        on_seen, on_unseen = rms_error(fitted, run_x, run_t.copy()), rms_error(fitted, fresh_x, fresh_t.copy())
        caption = f"Degree 9, {amount} points\ntraining error {on_seen:.2f}, test error {on_unseen:.2f}"
        draw_sine_fit(panel, run_x, run_t, fitted, caption)
    panels[0].legend()
    plt.show()

# %% [markdown]
# **Task `more_data`** (1 point)
#
# Why does degree 9 behave so much better with 100 points than with 15?
#
# - (a) Each measurement is less noisy in a larger data set.
# - (b) Ten weights cannot chase the noise of 100 points.
# - (c) With more points to fit, the training error gets lower.
# - (d) The fit notices the extra points and switches to a lower degree.
#
# Put the letter of your choice between the quotes.

# %%
more_data = ""

# %% [markdown]
# ## What to take away
#
# - Overfitting is fitting the noise. It shows as a low training error together with a high test error.
# - The training error cannot choose a model. Judge a model on points that it has not seen.
# - Overfitting comes from too much flexibility for the amount of data. Use a simpler model or get more data, or rein
#   in the weights, as the next lesson, `regularization`, does.
#
# *Sources. The ten sine points and the experiments with them follow section 1.1 of C. M. Bishop, Pattern Recognition and
# Machine Learning (Springer, 2006). The first run is from the note on overfitting and cross-validation at aimat.dk
# (Aalborg University), and the second was generated from that note's recipe.*

# %% [markdown]
# ## Before you hand in
#
# Save this file, check everything once more, and hand in this file alone.

# %%
# In a terminal: python -m autograder check
