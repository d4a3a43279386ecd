"""Verdicts: what an output's final answer is, and whether it is right."""

from rotmem.grading.checker import check
from rotmem.grading.extract import final_answer, read, stated_answer
from rotmem.grading.grader import Grader
from rotmem.grading.worker import Slow, patiently

__all__ = ["Grader", "Slow", "check", "final_answer", "patiently", "read", "stated_answer"]
