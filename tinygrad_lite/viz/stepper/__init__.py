"""steps: backpropagation one step at a time, as sentences, as stills and as a page.

names     what the steps call each Value and each scope
rules     a rule of the table as text, and why an edge passes nothing
step      a forward step and a backward step, and their sentences
walk      the list of steps, heard from the engine
history   what each cell of a picture shows after each step
parts     cuts a crowded scope into parts
views     the diagrams: one of the whole graph, and one for each box that opens
still     one step as a picture
quiz      the numbers that a quiz needs
records   all of that as the data of the page
page      the data, page.html, page.css and the scripts as one file
steps     steps()

In the browser, data.js reads those records, view.js and camera.js show the picture, explain.js the
words, and lists.js what a box holds. quiz.js asks and marking.js judges. address.js keeps the
place, and controls.js ties them all to the buttons and keys.
"""
