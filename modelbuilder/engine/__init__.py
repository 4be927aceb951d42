"""Budget, scheduling, blending and assembly."""
