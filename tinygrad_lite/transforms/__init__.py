"""grad and the other transforms, and the tracers that let them be compiled.

derivatives  grad, value_and_grad, jvp, jacobian and hessian
modes        reverse and forward mode, as arithmetic that is itself a graph
nested       arguments of any shape; arrays lets NumPy's functions work on Values
tape         tracers, and the record that they leave
data         the numbers that the eager engine hands over in their place
outside      the state that a function reads; snapshot says whether it has changed
custom       whether a custom operation's code may be traced
notation     operations as text
"""
