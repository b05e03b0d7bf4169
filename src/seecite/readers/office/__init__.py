"""Word processors' documents and slide decks, in Microsoft's formats and OpenDocument's."""
