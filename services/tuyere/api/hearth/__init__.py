"""The hearth's heat and advice: the present, past hours, what-ifs and the record of advice."""
