"""Many runs of focality at once: under several masks, over sets of prompts, and over a grid."""
