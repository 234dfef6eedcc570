"""What fills each prompt, and who pays for it.

1. `steps` makes a forest of the responses, in which each prompt goes on from its parent's. A recorded prompt
   that does more than append is a root, with which all of its pieces enter, even those that have entered before.
2. `sizes` divides each step's growth among the pieces that entered with it.
3. `carrying` follows the pieces down the forest, through shrinking prompts, and shares out each step's cost.
"""
