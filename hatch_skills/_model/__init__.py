"""What a skill is, and the formats that the build and the reader share. Standard library only."""
