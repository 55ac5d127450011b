# %% [markdown]
# # Likelihood

# %% [markdown]
# **Task `gaussian`** (5 points)
#
# The numbers $x_n$, $n = 1, \dots, N$, are drawn independently from a Gaussian, so their likelihood is
#
# $$L = \prod_{n=1}^N \frac{1}{\sqrt{2 \pi \sigma^2}} \exp\left( -\frac{(x_n - \mu)^2}{2 \sigma^2} \right).$$
#
# Write $\ell = \ln L$ with no product and no exponential in it, and work out $\partial \ell / \partial \mu$. Then find
# the $\mu$ and the $\sigma^2$ that maximise it. You may write $\bar x$ for the mean of the data.
#
# Write between the triple quotes, one step a line, in LaTeX or plain text.

# %%
gaussian = r"""

"""

# %% [markdown]
# **Task `sigmoid`** (2 points)
#
# The sigmoid is $\sigma(a) = \frac{1}{1 + e^{-a}}$. Work out its derivative, and write it in terms of $\sigma$ alone.
#
# Write between the triple quotes, one step a line, in LaTeX or plain text.

# %%
sigmoid = r"""

"""

# %% [markdown]
# **Task `logistic_gradient`** (3 points)
#
# Logistic regression predicts $y_n = \sigma(a_n)$, where $a_n = \sum_{j=1}^D w_j x_{nj}$, for the labels $t_n$,
# $n = 1, \dots, N$. Its error is
#
# $$E = -\sum_{n=1}^N \big[ t_n \ln y_n + (1 - t_n) \ln(1 - y_n) \big].$$
#
# Work out $\partial E / \partial w_i$. Then simplify it until $y_n$ stands in no denominator.
#
# Write between the triple quotes, one step a line, in LaTeX or plain text.

# %%
logistic_gradient = r"""

"""

# %% [markdown]
# **Task `backpropagation`** (3 points)
#
# A network with one hidden unit computes $a = w_1 x + b$, then $h = \sigma(a)$, then $y = w_2 h$. Its error on the
# target $t$ is $E = \frac12 (y - t)^2$. Work out $\partial E / \partial w_2$, and then $\partial E / \partial w_1$.
#
# Write between the triple quotes, one step a line, in LaTeX or plain text.

# %%
backpropagation = r"""

"""

# %% [markdown]
# ## Before you hand in
#
# Save this file, check everything once more, and hand in this file alone.

# %%
# In a terminal: python -m autograder check
