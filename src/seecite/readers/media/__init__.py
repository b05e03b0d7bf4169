"""Video and audio: shots, on-screen text and speech, timed by the streams' own timestamps."""
