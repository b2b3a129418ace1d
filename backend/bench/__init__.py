"""`cutaway bench`: each kind of work against its baseline, with a check that both agree."""
