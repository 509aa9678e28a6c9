from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('analytics', '0016_privacy_and_exports'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='indexpage',
            index=models.Index(fields=['camera', 'last', 'first', 'written', 'undated', 'number', 'stamp', 'tracks'], name='index_page_headers'),
        ),
    ]
