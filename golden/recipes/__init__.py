"""What each golden case computes, and with which framework."""
