"""The trainers of similarity: a head on measures of overlap, alone or beside a pretrained encoder."""
