"""Document labels: the trigger workbench, vectors and the cohort grid."""
