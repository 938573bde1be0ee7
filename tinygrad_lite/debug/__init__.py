"""Tools that find a wrong gradient.

nonfinite  find_nonfinite
gradients  gradcheck, with the finite differences of differences.py
examiner   check_engine. It puts questions.py to a student's engine through attempt.py, and
           causes.py, remarks.py and report.py say what it found.
"""
