"""Tables, figures and a page that compare runs. They are made from run folders alone."""
