# %% [markdown]
# # Quadratics

# %% [markdown]
# Some tasks have numbers of your own, drawn from your student id. Fill it in first.

# %%
student_id = ""

# %% [markdown]
# **Task `complete_the_square`** (3 points)
#
# Fill in `student_id` above, then check this task to see your version of it.
#
# Write between the triple quotes, one step a line, in LaTeX or plain text.

# %%
complete_the_square = r"""

"""

# %% [markdown]
# ## Before you hand in
#
# Save this file, check everything once more, and hand in this file alone.

# %%
# In a terminal: python -m autograder check
