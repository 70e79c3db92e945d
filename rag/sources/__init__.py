"""The wikis that can be read. Each lists its pages cheaply and parses them one by one."""
