<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-modelbuilder-project">
    <comment>Model Builder project</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="modelbuilder"/>
    <glob pattern="*.mbproj"/>
  </mime-type>
</mime-info>
