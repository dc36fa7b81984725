"""The subjects of the part `own-engines`, of every language."""

from . import java_subjects, javascript_subjects, python_subjects

SUBJECTS = [*java_subjects.SUBJECTS, *javascript_subjects.SUBJECTS, *python_subjects.SUBJECTS]
