"""What happens in an open study: places, visits, answers, and participants' pages."""
